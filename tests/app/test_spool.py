import os

from app.clips.spool import Spool
from app.settings import Settings


def test_a_folder_is_swept_only_when_nothing_in_it_is_being_written(tmp_path):
    spool = Spool(Settings(data_dir=tmp_path))
    with spool.new_file() as path:
        (draft := path.with_name("scratch") / "preview.mp4").parent.mkdir()
        draft.touch()
        for folder in (draft.parent, path.parent):  # writing to a file does not touch its folders
            os.utime(folder, (0, 0))
        spool.sweep()
        assert draft.exists()

        os.utime(draft, (0, 0))
        spool.sweep()
        assert not path.parent.exists()

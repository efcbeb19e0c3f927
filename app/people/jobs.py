from app.jobs import Job, Queue

REGROUP_PEOPLE = Job("regroup_people", Queue.SCENES)
FUSE_POSE = Job("fuse_pose", Queue.SCENES)

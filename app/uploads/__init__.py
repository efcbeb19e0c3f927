"""Resumable uploads by tus 1.0. The parts lie in storage, so any API process can take the next."""

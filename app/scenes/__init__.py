"""Scenes, their cameras, and each clip's place on the scene's clock."""

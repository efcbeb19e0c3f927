"""2D joints, lifting to 3D, confidence and normalising."""

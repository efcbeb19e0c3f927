"""Pose regression for a fixed rig, after Zhao, Fu, Ning, Liu and Huang."""

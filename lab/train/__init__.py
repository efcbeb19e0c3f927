"""Generating training data, and training and calibrating the shipped networks."""

"""Figures for Prometheus: of this process, and of the whole service by way of its database."""

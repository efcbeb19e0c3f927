"""`make faults`: upload clips while the service's parts are killed, then check that nothing was lost."""

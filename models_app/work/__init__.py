"""What the model jobs do. These modules import NumPy, so the web process imports them only on use."""

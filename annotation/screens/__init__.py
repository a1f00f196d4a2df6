"""What the editor and the adjudication screen are sent, whether with their page or through the API."""

"""What the window shows. Views read these objects and hold no state of their own."""

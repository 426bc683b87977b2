"""What `review` and `calibrate` share: replies to label, their sheet, and the labels."""

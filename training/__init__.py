"""Makes the weights of the gate's reader: python -m training.train DATA"""

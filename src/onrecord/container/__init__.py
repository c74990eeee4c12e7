"""The whole of onrecord in a Linux container, for machines that cannot make a box. This side runs on any system."""

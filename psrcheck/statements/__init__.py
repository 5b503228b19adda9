"""The statements of the two papers, each as a property that a system can be judged by."""

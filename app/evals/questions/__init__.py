"""The gate for changing a model, a prompt or a description: does it call the right tools?"""

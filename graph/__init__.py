"""The checkpointed loop. It knows no business."""

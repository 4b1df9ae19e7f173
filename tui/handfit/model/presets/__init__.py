"""Named models as data: those that come with handfit, a lab's own, and sums of them."""

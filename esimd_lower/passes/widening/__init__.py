"""The parts of the `widen-messages` pass: find runs of elements, plan their messages, emit them."""

from esimd_lower._cpu.translation import Translation


def inline_calls(translation: Translation) -> None:
    """Leave only kernels, recursive functions and those whose address is taken."""
    listing = translation.listing
    helpers = [function.name for function in translation.functions() if not function.is_kernel]
    for function in listing.definitions():
        if not function.is_kernel:
            function.make_internal()
    listing.remove_attributes(lambda key: key in ("noinline", "optnone"))
    translation.module.inline(helpers)
    translation.module.run("global_dead_code_eliminate", "sroa", "sccp")

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Listing, Module
from esimd_lower.passes.options import Options

FORMAT_VERSION = 1
_LIST = "!esimd_lower.format"


def record_format(module: Module, options: Options) -> None:
    """Mark the module as GenX IR, with the version of its format."""
    metadata = module.listing.metadata
    metadata.set_list(_LIST, [metadata.add(FORMAT_VERSION)])


def has_format_mark(listing: Listing) -> bool:
    """Whether an earlier run lowered this module. One from a later release is refused."""
    versions = [
        number for node in listing.metadata.elements(_LIST) for number in listing.metadata.integers(node)
    ]
    for version in versions:
        if version is None or not 1 <= version <= FORMAT_VERSION:
            message = (
                f"its GenX IR has format version {version}, and this release reads up to {FORMAT_VERSION}"
            )
            raise LoweringError(message, note="upgrade esimd-lower")
    return bool(versions)

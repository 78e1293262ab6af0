"""The proxies that the environment names."""

import os
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies


def spell_out_socks() -> None:
    """Desktop settings write `socks://`, on which the HTTP client raises."""
    for name, value in os.environ.items():
        if name.lower().endswith("_proxy") and value.startswith("socks://"):
            os.environ[name] = value.replace("socks://", "socks5h://", 1)


def uses_socks() -> bool:
    return any(address.startswith("socks") for address in getproxies().values())


def is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified

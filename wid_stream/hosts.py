"""What kind of host a name or an address is."""

from ipaddress import IPv4Address, IPv6Address, ip_address


def as_ip(host: str) -> IPv4Address | IPv6Address | None:
    """None for a name."""
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether what is sent there stays on this machine."""
    return host == "localhost" or bool((ip := as_ip(host)) and ip.is_loopback)

"""What a program that reads our JSON would miss after an upgrade."""


def lost(then, now, where=""):
    """The places where JSON no longer holds what it did. New fields are no loss."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [p for k, v in then.items() for p in (lost(v, now[k], f"{where}.{k}") if k in now else [f"{where}.{k}"])]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [place for n, pair in enumerate(zip(then, now, strict=True)) for place in lost(*pair, f"{where}[{n}]")]
    return [] if then == now else [f"{where}: {then!r} became {now!r}"]

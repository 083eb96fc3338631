"""Working a thing out only once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def once(method: Method) -> Method:
    """A method's results are kept in its object, and go with it.

    `functools.cache` would keep the object alive, and with it all the arrays of a snapshot.
    """

    @wraps(method)
    def remembering(owner: object, *arguments: object) -> object:
        known = vars(owner).setdefault("_known", {})
        key = method, arguments
        if key not in known:
            known[key] = method(owner, *arguments)
        return known[key]

    return cast(Method, remembering)

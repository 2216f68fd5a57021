"""One page of a long list. Pages count from 0."""

from typing import TypeVar

T = TypeVar("T")


def one_page(items: list[T], page: int, size: int) -> list[T]:
    return items[page * size : (page + 1) * size]


def has_next_page(total: int, page: int, size: int) -> bool:
    return (page + 1) * size < total

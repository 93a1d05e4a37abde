import asyncio
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Answer(Future[T]):
    """A future that can also be awaited. Waiting for it polls, unless another thread does."""

    def __init__(self, wait: Callable[["Answer[T]", float | None], float | None]) -> None:
        super().__init__()
        self._wait = wait

    def result(self, timeout: float | None = None) -> T:
        return super().result(self._wait(self, timeout))

    def exception(self, timeout: float | None = None) -> BaseException | None:
        return super().exception(self._wait(self, timeout))

    def __await__(self) -> Generator[Any, None, T]:
        return asyncio.wrap_future(self).__await__()

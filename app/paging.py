"""Lists, a page at a time. A page starts after a key, so that it is as quick at any depth."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import Depends, Query, Request
from pydantic import Field
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.problems import Problem
from app.schemas import Id, Output

Item = TypeVar("Item")


class Page(Output, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The address of the next page, or null on the last.")


@dataclass(frozen=True)
class Pager:
    request: Request
    limit: int
    after: str | None
    newest_first: bool

    def fetch(
        self, session: Session, query: sa.Select[Item], key: InstrumentedAttribute[Any]
    ) -> tuple[list[Item], str | None]:
        """One page of a query's rows in the order of a unique column, and the address of the next."""
        if self.after is not None:
            after = self._number() if key.type.python_type is int else self.after
            query = query.where(key < after if self.newest_first else key > after)
        order = key.desc() if self.newest_first else key.asc()
        rows = list(session.scalars(query.order_by(order).limit(self.limit + 1)))
        if len(rows) <= self.limit:
            return rows, None
        parameters = {**self.request.query_params, "after": getattr(rows[-2], key.key)}
        # No host: a proxy may know the service by another, and a client's key must go nowhere else.
        return rows[:-1], f"{self.request.scope['raw_path'].decode()}?{urlencode(parameters)}"

    def _number(self) -> int:
        if not (self.after and self.after.isdecimal() and len(self.after) < 10):
            raise Problem(422, "after: must come from a page's `next`.")
        return int(self.after)


async def _pager(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")] = 100,
    after: Annotated[Id | None, Query(description="Set by `next`.")] = None,
    order: Literal["oldest", "newest"] = "oldest",
) -> Pager:
    return Pager(request, limit, after, order == "newest")


Paging = Annotated[Pager, Depends(_pager)]

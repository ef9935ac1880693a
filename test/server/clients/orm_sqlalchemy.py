"""Works with the manual's SQLAlchemy model."""

import sys
from datetime import UTC, datetime

from manual import Base, Order
from sqlalchemy import create_engine
from sqlalchemy.orm import Session

engine = create_engine(sys.argv[1])
Base.metadata.create_all(engine)
with Session(engine) as session:
    old, new = Order(id="01ARYZ6S41TSV4RRFFQ69G5FAV", total=1), Order(total=2)
    session.add_all([old, new])
    session.commit()
    assert len(new.id) == 26
    orders = session.query(Order)
    assert orders.filter_by(id=new.id.lower()).one() is new
    assert orders.filter(Order.id.in_([old.id, new.id])).order_by(Order.id).all() == [old, new]
    assert orders.filter(Order.id >= datetime(2020, 1, 1, tzinfo=UTC)).all() == [new]

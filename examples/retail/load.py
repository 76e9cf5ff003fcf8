"""Fill the data folder from the benchmark's files: python -m examples.retail.load DATA_DIR"""

import argparse
import asyncio
import shutil
from pathlib import Path

from pydantic import BaseModel, ValidationError

from handrail import Handrail, HandrailError, Person

from .agent import agent
from .shop import Customer, Order, Product, Record, save

TENANT = "retail"


class Shop(BaseModel):
    users: dict[str, Customer]
    orders: dict[str, Order]
    products: dict[str, Product]


async def load(app: Handrail, folder: Path) -> Shop:
    """Loading again puts every record back as it was."""
    shop = Shop.model_validate_json((folder / "db.json").read_text(encoding="utf-8-sig"))
    policies = app.home / "policies" / "tenants" / TENANT
    policies.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / "policy.md", policies / "policy.md")
    records: list[Record] = [*shop.users.values(), *shop.orders.values(), *shop.products.values()]
    with app.db.transaction() as transaction:
        for record in records:
            save(transaction, TENANT, record)
    for customer in shop.users.values():
        await app.save_user(Person(customer.user_id, TENANT, " ".join(customer.name.values())))
    return shop


async def main(folder: Path) -> None:
    async with Handrail(agent) as app:
        shop = await load(app, folder)
    print(f"Loaded {len(shop.users)} customers and {len(shop.orders)} orders.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="It holds db.json and policy.md.")
    try:
        asyncio.run(main(parser.parse_args().folder))
    except (OSError, UnicodeError, ValidationError, HandrailError) as error:
        parser.exit(1, f"Can't load the shop: {' '.join(str(error).split())[:300]}\n")

"""青禾书店的工具。书店是虚构的；两个工具都只读，不下单，也不扣款。"""

from typing import Annotated, Any

from pydantic import Field

from chat_app import Context, ToolError, tool

TITLES = {
    "product_id": {
        "python-book": ["Python 入门", "Python 书"],
        "algorithms-book": ["算法图说"],
        "database-book": ["数据库原理"],
        "tea-book": ["茶山旧事"],
        "stars-book": ["给孩子的星空", "星空"],
    }
}

ProductId = Annotated[str, Field(description="书名或商品编号")]
Quantity = Annotated[int, Field(ge=1, le=100, description="购买数量")]


@tool(
    title="查询库存",
    says="《{title}》{availability}，库存 {stock} 本，单价 {unit_price_cents:cents} 元。",
    aliases=TITLES,
    examples=[
        "这本书有货吗？",
        "还剩几本？",
        "库存还有多少？",
        "你们有没有这本书？",
        "这本书怎么卖，单价是多少？",
        "这本书多少钱，什么价格？",
        "有《茶山旧事》吗？",
        "有没有《算法图说》？",
    ],
)
def lookup(ctx: Context, product_id: ProductId) -> dict[str, Any]:
    """查询一本书是否有货、还剩几本，以及单价（分）。"""
    book = _book(ctx, product_id)
    return {**book, "availability": "有货" if book["stock"] else "暂时缺货"}


@tool(
    title="计算总价",
    says="{quantity} 本《{title}》共 {total_cents:cents} 元。",
    aliases=TITLES,
    after="lookup",
    examples=[
        "买两本多少钱？",
        "三本一共要多少钱？",
        "我要五本，总价是多少？",
        "各买一本，哪本更便宜？",
        "帮我算一下十本的价钱。",
    ],
)
def quote(ctx: Context, product_id: ProductId, quantity: Quantity) -> dict[str, Any]:
    """按购买数量计算总价（分）。单价取自书目。"""
    book = _book(ctx, product_id)
    if quantity > book["stock"]:
        raise ToolError(
            f"《{book['title']}》库存不足：现有 {book['stock']} 本，不够 {quantity} 本。",
            code="insufficient_stock",
        )
    price = book["unit_price_cents"]
    return {"title": book["title"], "unit_price_cents": price, "total_cents": price * quantity}


def _book(ctx: Context, product_id: str) -> dict[str, Any]:
    book = ctx.data["catalogue"].get(product_id)
    if book is None:
        raise ToolError(f"书目里没有找到《{product_id}》。", code="not_found")
    return book

from typing import Literal

from chat_app import tool


@tool(writes=True, local=True, says="已登记，工单号 {ticket_id}。")
def create_ticket(room_number: int, description: str) -> dict:
    """提交报修工单。"""
    return {"ticket_id": "T2048"}


@tool(says="工单 {ticket_id} {state}。")
def ticket_status(ticket_id: str) -> dict:
    """查询工单进度。"""
    return {"state": "已派单"}


@tool(says="{kind}车位 {months} 个月共 {fee_cents:cents} 元。")
def parking_fee(kind: Literal["地上", "地下"], months: int) -> dict:
    """计算停车费。"""
    return {"fee_cents": months * (15000 if kind == "地上" else 30000)}

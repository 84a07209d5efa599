"""Answers with stars beside Chinese, and what is bold in each. Any other star must stay as text."""

BOLD_IN = {
    "**注意：**请带**证件**。**时间：**9点": ["注意：", "证件", "时间："],
    "这是**“重点”**，房价**¥100**起，先付**50%**的定金": ["“重点”", "¥100", "50%"],
    "入住人：张**，李**，王**。": [],
    "尊敬的张**，您的**订单**已确认。": ["订单"],
    "早餐*，停车*，另收费。**注意**，**请核对**。": ["注意", "请核对"],
    "电话138****，备用139****。": [],
    "**注意**，2**3 + 4**2": ["注意"],
}


def shown(answer):
    text = answer
    for bold in BOLD_IN[answer]:
        text = text.replace(f"**{bold}**", bold)
    return text

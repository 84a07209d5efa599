import re
from pathlib import Path

from chat_app.desk.config import Config

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"


def test_the_manual_has_every_setting_with_its_default():
    rows = dict(re.findall(r"^\| `FRONTDESK_(\w+)` \| (.+?) \|", MANUAL.read_text(encoding="utf-8"), re.M))

    for name, field in Config.model_fields.items():
        assert name.upper() in rows
        if type(field.default) in (int, float):
            assert float(rows[name.upper()]) == field.default, name

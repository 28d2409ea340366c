"""The real Copilot CLI, offline, with `chat.py` as its model. Tools need `--allow-tool` or `--allow-all-tools`."""

from collections.abc import Mapping
from pathlib import Path

from tests.rigs.chat import ChatApi
from tests.rigs.program import Program
from tests.rigs.tools import TOOLS


class Copilot(Program):
    name, one_turn = "copilot", ("-p",)

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(home, cwd, env, ChatApi())
        self.config = home / ".copilot"
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.api.origin}/v1",
            "COPILOT_MODEL": "scripted",
            "COPILOT_PKG_CACHE_HOME": str(TOOLS / "npm/copilot-cache"),  # Or it would unpack 235 MB in every home.
        }

"""What loading the plugin adds to the start of Hermes. Needs no data.

Each sample is a new process of real Hermes, which times its own start and, within it, our part.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from bench.measure import Report, data_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # The tests' own driver and scripted model.

from support.hermes import Hermes, route
from support.model import ScriptedModel

STARTS = 7
MAX_SHARE = 0.03

START = """
    import time
    from hermes_cli.plugins import PluginManager
    from plugins import memory

    ours = {{"load": 0.0, "provider": 0.0}}

    def timed(owner, name, part, is_ours):
        real = getattr(owner, name)
        def wrapper(*args, **kwargs):
            started = time.thread_time()
            try:
                return real(*args, **kwargs)
            finally:
                ours[part] += (time.thread_time() - started) * is_ours(*args)
        setattr(owner, name, wrapper)

    timed(PluginManager, "_load_plugin", "load", lambda _, manifest: manifest.name == "whos-listening")
    timed(memory, "load_memory_provider", "provider", lambda *_: True)
    from agent.memory_manager import MemoryManager
    for step in ("add_provider", "initialize_all", "get_all_tool_schemas"):
        timed(MemoryManager, step, "provider", lambda *_: True)

    import hermes_cli.main, cli  # what `hermes chat` imports
    from run_agent import AIAgent
    loaded = time.process_time()
    AIAgent(platform="cli", quiet_mode=True, **{route})
    result = ours | {{"loaded": loaded, "ready": time.process_time()}}
"""


def main() -> int:
    data_folder(__doc__, required=False)
    model = ScriptedModel("qwen3")
    samples = []
    with tempfile.TemporaryDirectory() as scratch, Hermes(Path(scratch, "hermes"), model) as hermes:
        hermes.add("Keeps three hens")
        for _ in range(1 + STARTS):
            samples.append(hermes.run(START.format(route=route(model))))
            hermes.process.stop()
    model.close()
    # The first start fills Python's cache of compiled modules.
    ms = {part: 1000 * statistics.median(sample[part] for sample in samples[1:]) for part in samples[0]}

    report = Report("Loading the plugin")
    own = ms["loaded"] - ms["load"]
    report.at_most(
        "Load, over Hermes' own start", ms["load"] / own, MAX_SHARE, f"{ms['load']:.1f} / {own:.0f} ms"
    )
    own = ms["ready"] - ms["load"] - ms["provider"]
    report.figure(
        "What the first chat then imports and opens, over Hermes' own so far",
        f"{ms['provider'] / own:.3f}  {ms['provider']:.0f} / {own:.0f} ms",
    )
    return report.status


if __name__ == "__main__":
    raise SystemExit(main())

"""orchestrate.py start|stop [NAME=VALUE...]: runs a tool command the way crucible builds it."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

root = Path(__file__).parents[2]
collector = json.loads((root / "rickshaw.json").read_text())["collector"]
multiplex = json.loads((root / "multiplex.json").read_text())
rules = {name: rule for rule in multiplex["validations"].values() for name in rule["args"]}

params = [(preset["arg"], preset["vals"][0]) for preset in multiplex["presets"]["defaults"]]
for name, value in (argument.split("=", 1) for argument in sys.argv[2:]):
    if name not in rules or not re.match(rules[name]["vals"], value):
        sys.exit(f"multiplex rejects {name}={value}")
    if not rules[name].get("repeatable"):
        params = [param for param in params if param[0] != name]
    params.append((name, value))

command = " ".join([collector[sys.argv[1]], *(f"--{n}={shlex.quote(v)}" for n, v in params)])
for substitution in collector["param_regex"]:
    _, pattern, replacement, flags = substitution.split("/")
    replacement = re.sub(r"\$(\d)", r"\\g<\1>", replacement)
    command = re.sub(pattern, replacement, command, count=0 if "g" in flags else 1)
words = shlex.split(command)
print(shlex.join(words))

# Reading until the pipes close, as crucible does, hangs if a child has kept them.
done = subprocess.run(words, capture_output=True, text=True, timeout=60, check=False)
sys.stderr.write(done.stderr)
sys.exit(done.returncode)

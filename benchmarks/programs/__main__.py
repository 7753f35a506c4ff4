import json
import os
import sys
from importlib import import_module

module, function = sys.argv[1].split(":")
answer = getattr(import_module(f"benchmarks.programs.{module}"), function)(*json.loads(sys.argv[2]))
print(f"\n{json.dumps(answer)}", flush=True)
os._exit(0)  # No contestant is charged for tidying up.

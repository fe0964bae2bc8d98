#!/usr/bin/env bash
# Installs cwcf into an empty environment outside the checkout and uses it there:
# from a built wheel or, given `git`, from the checkout's git URL. First the light
# install is tried, and then the whole one in the same environment.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export CWCF_OFFLINE=1

python3 -m venv env
if [ "${1:-}" = git ]; then
  package="git+file://$checkout"
else
  env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
  package="$(echo dist/*.whl)"
fi
install() { env/bin/pip install --quiet --constraint "$checkout/constraints.txt" "$@"; }

install --requirement "$checkout/requirements-light.txt"
install --no-deps "$package"
env/bin/python - << 'END'
from importlib.util import find_spec

from sklearn.datasets import load_wine

assert not any(map(find_spec, ["torch", "snakemake", "statsmodels"]))
load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
END
env/bin/cwcf fit wine.csv --target target --effort 0.1 --folds 2 -o light.cwcf
test "$(env/bin/cwcf predict light.cwcf wine.csv | wc -l)" = 179
echo "The light install works."

install "$package"

# Snakemake is talkative, so its log is shown only on failure.
reproduce() {
  env/bin/cwcf reproduce "$@" > log 2>&1 || {
    cat log
    exit 1
  }
}

reproduce wine --cores 2 --config preset=smoke 'methods=[dqn,xgboost_static]'
grep -q '<figure id="figure_3_8">' results/smoke/wine/report.html
reproduce compare --config preset=standard 'datasets=[wine]' 'studies=[costly]' 'methods=[panel]' seeds=1
grep -q '^costly,wine,lookahead,0,return' results/standard/compare/runs.csv
env/bin/cwcf fit wine.csv --target target --effort 0.3 -o wine.cwcf
env/bin/cwcf evaluate wine.cwcf wine.csv --report wine.html

env/bin/cwcf fit wine.csv --target target --method protocol --effort 0.3 --folds 0 -o chart.cwcf
for ending in svg pdf html json; do
  env/bin/cwcf export chart.cwcf -o "chart.$ending"
done
grep -q 'of cases' chart.svg
grep -q '^%PDF' chart.pdf
grep -q 'function nextStep' chart.html
cp "$checkout/tests/service.py" .
env/bin/python - << 'END'
import json
from service import serving

first = [step["get"] for step in json.load(open("chart.json"))["steps"] if step.get("round") == 0]
assert first
with serving("chart.cwcf") as service, service.connect() as connection:
    assert service.call("/api/next", {})[1]["next"] == first
    assert "/api/next" in service.call("/openapi.json")[1]["paths"]
    connection.request("GET", "/")
    assert b"async function call(" in connection.getresponse().read()
END
echo "The installed package works."

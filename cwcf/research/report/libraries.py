"""Where the libraries' versions differ between runs, or from those that are installed."""

from collections import Counter, defaultdict

from cwcf.research.report.results import Results


def sentences(results: Results) -> list[str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for run in results.runs:
        for name, version in run["versions"].items():
            counts[name][version] += 1
    counts.pop("cwcf", None)  # its own changes show as revisions
    differences = []
    for name, versions in sorted(counts.items()):
        installed = results.summary["installed"].get(name)
        # A suffix such as +cpu names the build, and a package's metadata may lack it.
        releases = {version.partition("+")[0] for version in [*versions, installed or "none"]}
        if len(releases) > 1:
            used = " and ".join(f"{version} in {count} runs" for version, count in versions.items())
            differences.append(f"{name} was {used}, and is {installed or 'not installed'} here")
    if differences:
        return [f"Versions differ, which can move a figure slightly: {'; '.join(differences)}."]
    same = ", ".join(f"{name} {next(iter(versions))}" for name, versions in sorted(counts.items()))
    return [f"All runs had the versions that are installed here: {same}."] * bool(same)

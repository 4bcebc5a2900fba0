from validation.page import run

STUDIES = ("ratios", "commands", "reading")

if __name__ == "__main__":
    run("benchmarks", STUDIES, "speed.md")

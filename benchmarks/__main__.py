from validation.page import run

STUDIES = ("ratios", "commands", "objectives", "reading")

if __name__ == "__main__":
    run("benchmarks", STUDIES, "speed.md")

"""The program that Tigris runs. Any Python must be able to parse it, to say that it is too old."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(
            "This component needs Python 3.11 or later; the operator must name one in "
            "component.interpreter.path in build.properties."
        )
    from skillfit.tigris.launcher import main

    sys.exit(main(sys.argv[1:]))

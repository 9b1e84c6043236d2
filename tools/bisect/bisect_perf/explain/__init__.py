"""Why a culprit costs what it does: untimed observations of both sides, set against their difference."""

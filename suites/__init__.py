"""The bundled suites. They use the public API alone, as a suite of your own would."""

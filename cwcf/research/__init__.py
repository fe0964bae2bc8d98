"""The reproduction of two papers: their methods, the studies that run them, and the report.

"The thesis" is Baruque (2024), Classification with Missing and Costly Features. "The poster" is
Janisch, Pevný and Lisý (2019). The library and the command line import nothing from here.
"""

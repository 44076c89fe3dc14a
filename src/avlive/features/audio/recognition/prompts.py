"""What a spoken challenge is drawn from."""

from avlive.features.audio.recognition.dictionary import words_of

PROMPT_WORDS = 6
VOCABULARY = words_of("""
    airport animal apple autumn balloon banana basket bedroom bicycle biscuit blanket bottle breakfast brother
    business cabbage camera candle captain carpet castle chicken chimney circle coffee college cousin crystal
    diamond doctor dolphin dragon eagle elephant engine evening family feather finger football forest fountain
    garden giant guitar hammer helmet holiday honey hospital hotel island jacket journey jungle kangaroo kingdom
    kitchen ladder language lemon lion machine magic market medicine message midnight monkey morning mushroom music
    napkin needle number ocean office onion orange oven palace paper peanut pencil penguin people pepper piano
    picture pillow planet pocket police potato pumpkin puzzle question rabbit radio rainbow river robot salad
    sandwich sausage season shadow shoulder silver sister spider station sugar sunshine table teacher telephone
    thunder ticket tiger tunnel umbrella uncle village violin weekend window yellow
""")
"""Everyday words of two or three syllables. Two prompts have half of their words in common once in 900 times."""

programs = ['known_answers']

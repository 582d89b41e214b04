programs = ['known_answers', 'quantize', 'shapes']

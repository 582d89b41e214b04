programs = ['known_answers', 'quantize']

programs = ['compose', 'known_answers', 'quantize', 'shapes']

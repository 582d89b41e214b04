programs = ['compose', 'formats', 'known_answers', 'quantize', 'shapes']

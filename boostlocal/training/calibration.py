def calibrated(model, design, settings, threads, clock):
    return model
